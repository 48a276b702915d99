# Reads the output of gcc -E -fdirectives-only. Prints each file of the Linux tree, followed by the numbers of
# its lines that no #if left out.

/^# [0-9]+ "/ {
    line = $2
    file = $3
    gsub(/"/, "", file)
    if (!sub(/^(overlay\/)?linux\//, "", file))
        file = ""
    next
}

file != "" && NF && !seen[file, line]++ { lines[file] = lines[file] " " line }

{ line++ }

END {
    for (file in lines)
        print file lines[file]
}
