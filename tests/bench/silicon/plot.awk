# Draws the model against the chip. Each line is PANEL CHIP MODEL, where PANEL is landing, loop or program.
function place(panel, value) {
    if (panel == "landing")
        return side * value / 100
    return side * log(value / low[panel]) / log(high[panel] / low[panel])
}

function text(x, y, anchor, words, turn) {
    printf "<text x=\"%.0f\" y=\"%.0f\" text-anchor=\"%s\"%s>%s</text>\n", x, y, anchor,
        turn ? sprintf(" transform=\"rotate(-90 %.0f %.0f)\"", x, y) : "", words
}

function frame(panel, title, ticks,    count, tick, i, at, parts) {
    left[panel] = 60 + panels++ * (side + 75)
    printf "<path d=\"M%d %d h%d v%d h%d z m0 %d l%d %d\" fill=\"none\" stroke=\"#999\"/>\n", left[panel], top,
        side, side, -side, side, side, -side
    text(left[panel] + side / 2, top - 10, "middle", title)
    text(left[panel] + side / 2, top + side + 34, "middle", "Zen5")
    text(left[panel] - 42, top + side / 2, "middle", "model", 1)
    count = split(ticks, tick, " ")
    for (i = 1; i <= count; i++) {
        split(tick[i] "=" tick[i], parts, "=")
        at = place(panel, parts[1])
        text(left[panel] + at, top + side + 16, "middle", parts[2])
        text(left[panel] - 5, top + side - at + 4, "end", parts[2])
    }
}

BEGIN {
    side = 220
    top = 30
    low["loop"] = 0.8; high["loop"] = 50
    low["program"] = 5000; high["program"] = 2e7
    print "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 890 295\" font-family=\"sans-serif\" font-size=\"12\">"
    print "<rect width=\"890\" height=\"295\" fill=\"white\"/>"
    frame("landing", "Interrupts on each instruction, %", "0 25 50 75 100")
    frame("loop", "Cycles for an iteration of a loop", "1 2 5 10 20 50")
    frame("program", "Cycles for a program", "1e4=10K 1e5=100K 1e6=1M 1e7=10M")
}

{
    printf "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"2.5\" fill=\"#0072b2\" fill-opacity=\"0.5\"/>\n",
        left[$1] + place($1, $2), top + side - place($1, $3)
}

END { print "</svg>" }
