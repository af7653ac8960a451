package Results;

# Grids of cells, and the file that keeps their results between runs.

use v5.36;
use autodie;
use Exporter qw(import);
use FindBin;

our @EXPORT_OK = qw(read_grid read_results write_results results_path payload framed);

my @COLUMNS = qw(settings protocol changes up down messages worst sketch_error seconds finished);
my $FRAMING = 100;

sub read_lines ($path) {
    open my $file, '<', $path;
    chomp( my @lines = <$file> );
    close $file;
    return @lines;
}

# The cells of a grid, each with its group, name, settings and protocols.
sub read_grid ($grid) {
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
sub results_path ($grid) {
    my $published = "$FindBin::Bin/results/$grid.tsv";
    return "$ENV{REPLAY_RESULTS}/$grid.tsv" if $ENV{REPLAY_RESULTS};
    return -e $published ? $published : "$FindBin::Bin/../../build/replay/$grid.tsv";
}

# Results by settings and then protocol. A later line replaces an earlier one.
sub read_results ($grid) {
    my %results;
    return \%results if !-e results_path($grid);
    for my $line ( read_lines( results_path($grid) ) ) {
        my %result;
        @result{@COLUMNS} = split /\t/x, $line;
        $results{ $result{settings} }{ $result{protocol} } = \%result;
    }
    return \%results;
}

sub write_results ( $grid, $cell, @lines ) {
    open my $file, '>>', results_path($grid);
    print {$file} map { "$cell->{settings}\t$_" } @lines;
    close $file;
    return;
}

sub payload ($result) {
    return $result->{up} + $result->{down};
}

sub framed ($result) {
    return payload($result) + $FRAMING * $result->{messages};
}

1;
