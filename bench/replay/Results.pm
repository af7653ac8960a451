package Results;

# Grids of cells, and the file that keeps their results between runs.

use v5.36;
use autodie;
use Exporter qw(import);
use FindBin;
use List::Util qw(reduce);

our @EXPORT_OK = qw(read_grid read_results write_results results_path payload framed measured_cells lead);

my @COLUMNS = qw(settings protocol changes up down messages worst sketch_error seconds finished);
my $FRAMING = 100;

# One more rival sends every key in this many bytes, which 64-bit hashes do not allow.
my $IDEAL_KEY = 4;

sub read_lines {
    my ($path) = @_;
    open my $file, '<', $path;
    chomp( my @lines = <$file> );
    close $file;
    return @lines;
}

# The cells of a grid, each with its group, name, settings and protocols.
sub read_grid {
    my ($grid) = @_;
    my ( @cells, @protocols, @common );
    for my $line ( grep { /^\w/x } read_lines("$FindBin::Bin/grids/$grid") ) {
        my ( $group, $name, @settings ) = split q{ }, $line;
        if ( $group eq 'protocols' ) {
            @protocols = split /,/x, $name;
            next;
        }
        if ( $group eq 'common' ) {
            @common = ( $name, @settings );
            next;
        }
        push @settings, @common;
        push @cells,
          { group => $group, name => $name, settings => "@settings", protocols => [@protocols] };
    }
    return @cells;
}

# The results of a published grid are kept with it.
sub results_path {
    my ($grid) = @_;
    my $published = "$FindBin::Bin/results/$grid.tsv";
    return "$ENV{REPLAY_RESULTS}/$grid.tsv" if $ENV{REPLAY_RESULTS};
    return -e $published ? $published : "$FindBin::Bin/../../build/replay/$grid.tsv";
}

# Results by settings and then protocol. A later line replaces an earlier one.
sub read_results {
    my ($grid) = @_;
    my %results;
    return \%results if !-e results_path($grid);
    for my $line ( read_lines( results_path($grid) ) ) {
        my %result;
        @result{@COLUMNS} = split /\t/x, $line;
        $results{ $result{settings} }{ $result{protocol} } = \%result;
    }
    for my $cell ( grep { $_->{keys} } values %results ) {
        my %ideal = ( protocol => 'keys-ideal', up => $IDEAL_KEY * $cell->{keys}{changes} );
        $cell->{'keys-ideal'} = { $cell->{keys}->%*, %ideal };
    }
    return \%results;
}

sub write_results {
    my ( $grid, $cell, @lines ) = @_;
    my @kept = -e results_path($grid) ? map { "$_\n" } read_lines( results_path($grid) ) : ();
    my %latest = map { join( "\t", ( split /\t/x )[ 0, 1 ] ) => $_ } @kept,
      map { "$cell->{settings}\t$_" } @lines;
    open my $file, '>', results_path($grid);
    print {$file} @latest{ sort keys %latest };
    close $file;
    return;
}

sub payload {
    my ($result) = @_;
    return $result->{up} + $result->{down};
}

sub framed {
    my ($result) = @_;
    return payload($result) + $FRAMING * $result->{messages};
}

# The cells of a grid, each with its results by protocol.
sub measured_cells {
    my ($grid) = @_;
    my $results = read_results($grid);
    return map { +{ $_->%*, results => $results->{ $_->{settings} } // {} } } read_grid($grid);
}

# How many times less 'auto' cost than the best of all other protocols run on the cell.
sub lead {
    my ( $cell, $measure ) = @_;
    my %rivals = $cell->{results}->%*;
    my $auto   = delete $rivals{auto};
    return if !$auto || !%rivals;
    my $best = reduce { $measure->($a) <= $measure->($b) ? $a : $b } @rivals{ sort keys %rivals };
    return {
        cell  => $cell->{name},
        rival => $best->{protocol},
        ratio => $measure->($best) / $measure->($auto),
    };
}

1;
