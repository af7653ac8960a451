# $cells: each cell's name, and the lead of 'auto' without and with framing.
set terminal pngcairo size 760,860 font 'sans,10' background 'white' noenhanced
set title "The best other protocol's bytes over those of auto"
set logscale x
set xrange [0.3:*]
set xtics (0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)
set yrange [|$cells|:-1]
set grid xtics ytics linecolor '#d0d0d0'
set key below
set arrow from 1, graph 0 to 1, graph 1 nohead linewidth 2
plot $cells using 2:0:ytic(1) title 'payload' pointtype 7 linecolor '#0072b2', \
     $cells using 3:0 title 'with 100 bytes a message' pointtype 6 linecolor '#d55e00'
