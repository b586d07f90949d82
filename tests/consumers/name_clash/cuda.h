/* A project's own header, which hides the toolkit's of this name, and its own macros. */
#ifndef CUDA_H
#define CUDA_H

#define CUDA_KERNEL 1
#define CUDA_LAUNCH(what) ((what) + 20)
#define CUDA_REQUIRE(condition) ((condition) ? 300 : 0)

#endif
