# Each series has a header, then a setting and the kilobytes of each protocol.
set terminal pngcairo size 900,700 font 'sans,10' background 'white' noenhanced
set multiplot layout 2,2
set logscale xy
set yrange [50:30000]
set ylabel 'kilobytes, both ways'
set grid linecolor '#d0d0d0'
set key top left reverse Left
set offsets graph 0.03, graph 0.03, 0, 0
set autoscale xfix
set style data linespoints
set linetype 5 linecolor '#d55e00'

array series[4] = ['$tolerance', '$nodes', '$share', '$window']
array settings[4] = ['tolerance', 'nodes', "sketch error's percentage of a total of 0.1", 'tolerance']
do for [panel = 1:4] {
    set title (panel < 4 ? 'World Cup log' : 'Sliding window, Zipf 1')
    set xlabel settings[panel]
    plot for [protocol = 2:6] series[panel] using 1:protocol:xtic(1) title columnheader
    unset key
}
unset multiplot
