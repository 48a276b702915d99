#!/bin/bash
# Usage: changed-lines.sh OLD NEW
# Prints four numbers for each hunk: its first line and its length in the old file, and then in the new.
format='%df %dn %dF %dN
'
diff --text --unchanged-group-format= --{old,new,changed}-group-format="$format" -- "$1" "$2" || (($? == 1))
