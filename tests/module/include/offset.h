/* Found through a module's include_paths. */
enum { offset = 100 };
