package Tables;

# The benchmark's results as Markdown.

use v5.36;
use Exporter   qw(import);
use List::Util qw(reduce sum);
use Results    qw(measured_cells lead payload framed);

our @EXPORT_OK = qw(targets_table cells_table thesis_table calibration_table);

my @FAMILIES = qw(keys-ideal keys push geometric functional auto);

# Title, group, measure, and the targets for the geometric mean and for every cell.
my @TARGETS = (
    [ 'Skewed self-joins',                  'skewed',  \&payload, 5, 1.5 ],
    [ 'The same, with 100 bytes a message', 'skewed',  \&framed,  3, 1.3 ],
    [ 'Joins and ranges',                   'joins',   \&payload, 2, 0.9 ],
    [ 'Nearly uniform keys',                'uniform', \&payload, 1, 0.9 ],
);

# The authors' simulator counts a stream at this size, and gives these parts of it for the
# geometric and the functional method, by nodes and tolerance.
my $BYTES_A_RECORD = 16;
my %PUBLISHED =
  ( '4,0.02' => [ 0.230, 0.139 ], '4,0.1' => [ 0.065, 0.038 ], '27,0.1' => [ 0.703, 0.311 ] );

sub table {
    my ( $titles, @rows ) = @_;
    return join q{}, map { '| ' . join( ' | ', $_->@* ) . " |\n" } $titles,
      [ ('---') x $titles->@* ], @rows;
}

sub kilobytes {
    my ($result) = @_;
    return q{-} if !$result;
    my $kilobytes = payload($result) / 1000;
    return ( ( $result->{finished} // 1 ) ? q{} : '> ' )
      . sprintf( $kilobytes < 100 ? '%.1f' : '%.0f', $kilobytes );
}

sub against {
    my ( $ratio, $target ) = @_;
    return sprintf '%.2f× (%s %s×)', $ratio, $ratio >= $target ? 'meets' : '**misses**', $target;
}

sub targets_table {
    my ($grid) = @_;
    my @cells = measured_cells($grid);
    my ( @rows, @short );
    for my $target (@TARGETS) {
        my ( $title, $group, $measure, $mean_target, $cell_target ) = $target->@*;
        my @leads = sort { $a->{ratio} <=> $b->{ratio} }
          map { lead( $_, $measure ) } grep { $_->{group} eq $group } @cells;
        next if !@leads;
        my $mean = exp( sum( map { log $_->{ratio} } @leads ) / @leads );
        push @rows,
          [
            $title,                         scalar @leads,
            against( $mean, $mean_target ), against( $leads[0]{ratio}, $cell_target )
          ];
        push @short,
          map { sprintf "- %s: `%s`, %.2f× against `%s`\n", $title, $_->@{qw(cell ratio rival)} }
          grep { $_->{ratio} < $cell_target || $_->{ratio} < 1 } @leads;
    }
    return
      table( [ 'Workload', 'Cells', 'Geometric mean', 'Worst cell' ], @rows ) . "\n"
      . ( @short ? join q{}, "Cells that lose, or miss their target:\n\n", @short : "No cell loses.\n" );
}

# The cheapest of a protocol's variants.
sub best_of {
    my ( $cell, $family ) = @_;
    my $results = $cell->{results};
    return reduce { payload($a) <= payload($b) ? $a : $b }
      $results->@{ sort grep { $_ eq $family || /^$family-(?!ideal)/x } keys $results->%* };
}

sub cell_row {
    my ($cell) = @_;
    return [
        $cell->{name},
        $cell->{settings} =~ /tolerance=(\S+)/x,
        ( map { kilobytes( scalar best_of( $cell, $_ ) ) } @FAMILIES ),
        map { sprintf '%.2f', lead( $cell, $_ )->{ratio} } \&payload, \&framed
    ];
}

sub cells_table {
    my ($grid) = @_;
    return table(
        [ 'Cell', 'Tolerance', @FAMILIES, 'Lead', 'Lead, framed' ],
        map { cell_row($_) } grep { lead( $_, \&payload ) } measured_cells($grid)
    );
}

sub thesis_row {
    my ($cell) = @_;
    my $results = $cell->{results};
    my ( $push, $geometric ) = $results->@{qw(push-static geometric-static)};
    return [
        "$cell->{group} $cell->{name}",
        ( map { kilobytes($_) } $results->@{ $cell->{protocols}->@* } ),
        map { sprintf '%.2f', $_ } payload($geometric) / payload($push),
        $geometric->{up} / $push->{up}
    ];
}

sub mean_error {
    my ( $protocol, @cells ) = @_;
    return 100 * sum( map { $_->{results}{$protocol}{sketch_error} } @cells ) / @cells;
}

sub thesis_table {
    my @cells = measured_cells('thesis');
    my @alike = grep { $_->{group} =~ /^(?:tolerance|nodes|threshold)$/x } @cells;
    return table(
        [ 'Series', $cells[0]{protocols}->@*, 'Geometric / push', 'The same, upwards' ],
        map { thesis_row($_) } @cells
      )
      . sprintf "\nOver the %d seeds of the 7×1024 self-joins of the log, the sketch's own error\n"
      . "averages %.2f%% with the median of rows and %.2f%% with their mean.\n", scalar @alike,
      map { mean_error( $_, @alike ) } qw(geometric-static geometric-mean);
}

sub calibration_row {
    my ( $stream, $setting, @parts ) = @_;
    return [
        $stream, split( /,/x, $setting ),
        ( map { sprintf '%.3f', $_ } @parts ),
        sprintf( '%.2f', $parts[0] / $parts[1] )
    ];
}

sub parts_of_stream {
    my ($cell) = @_;
    return map { payload($_) / $BYTES_A_RECORD / $_->{changes} }
      $cell->{results}->@{qw(geometric-static functional)};
}

sub calibration_table {
    my @cells = measured_cells('calibration');
    return table(
        [qw(Stream Nodes Tolerance Geometric Functional Ratio)],
        (
            map  { calibration_row( 'published', $_->{name}, $PUBLISHED{ $_->{name} }->@* ) }
            grep { $_->{group} eq $cells[0]{group} } @cells
        ),
        map { calibration_row( $_->@{qw(group name)}, parts_of_stream($_) ) } @cells
    );
}

1;
