# Unpacks a .case file, which reads like a diff of a small project:
#
#   $ ARGUMENTS     what cuda-launch-port is run with
#   @ PATH          starts a file
#   -, + or space   a line that is in it before, after, or both; an empty line is in both
#   ! TEXT          a message about the line above starts with TEXT
#   = TEXT          a line of stderr starts with TEXT
#   # TEXT          a comment
#
# Writes before/, after/, arguments and messages into the directory `to`.

function emit(side,    path, directory) {
    path = to "/" side "/" name
    if (!(path in made)) {
        directory = path
        sub(/\/[^\/]*$/, "", directory)
        system("mkdir -p '" directory "'")
        made[path] = 1
    }
    print substr($0, 2) > path
}

/^\$/ { print substr($0, 3) > (to "/arguments") }
/^@/ { name = substr($0, 3); line = 0 }
/^[- ]/ || (/^$/ && name != "") { emit("before"); line++ }
/^[+ ]/ || (/^$/ && name != "") { emit("after") }
/^!/ { print name ":" line ": " substr($0, 3) > (to "/messages") }
/^=/ { print substr($0, 3) > (to "/messages") }
