# Judges three lists of skew's reports, one for each period. See intervals.sh.

def estimates($source; $path):
  map(.sources[$source] | {value: getpath($path), interval: (.intervals | getpath($path))});

def covered:
  (map(.value) | add / length) as $mean
  | map(select(.interval[0] <= $mean + 1e-9 and $mean - 1e-9 <= .interval[1])) | length;

def overlaps($other):
  .[].interval as $a | $other[].interval as $b | if $a[0] <= $b[1] and $b[0] <= $a[1] then 1 else 0 end;

($first | length) as $runs
| (0.95 * $runs - 3.2 * (0.95 * 0.05 * $runs | sqrt) | floor) as $least
| [$first[0].sources | to_entries[] | .key as $source
   | .value.intervals | paths(type == "array") as $path
   | [$first, $second, $third | estimates($source; $path)] as [$a, $b, $c]
   | {name: ([$source] + $path | join(".")),
      covered: ($a | covered),
      agree: ([($a | overlaps($b)), ($a | overlaps($c)), ($b | overlaps($c))] | add / length)}]
| min_by(.covered) as $narrowest
| min_by(.agree) as $furthest
| (if $narrowest.covered >= $least and $furthest.agree * $runs >= $least then "ok  " else "FAIL" end)
  + " \(length) figures; covered \($narrowest.covered) of \($runs) (\($narrowest.name));"
  + " agree \($furthest.agree * 100 | floor)% (\($furthest.name));"
  + " resonance in \([$first[], $second[], $third[] | select(.resonance.detected)] | length) runs"
