#!/usr/bin/env perl
# What a server's processes use, from /proc.
#
#   processes.pl cpu POSTMASTER_PID       microseconds in all, with those of ended processes
#   processes.pl memory POSTMASTER_PID    a line for each process: pid, private kB, title
use strict;
use warnings;

use POSIX qw(sysconf _SC_CLK_TCK);

my ($what, $postmaster) = @ARGV;

# Empty if the process has gone.
sub proc_file
{
	my ($path) = @_;
	open my $file, '<', "/proc/$path" or return q{};
	my $text = do { local $/ = undef; <$file> };
	close $file;
	return $text // q{};
}

# The fields of /proc/PID/stat from the third on.
sub stat_fields
{
	my ($pid) = @_;
	return split q{ }, proc_file("$pid/stat") =~ s/.*\)//sr;
}

sub family
{
	return $postmaster,
	  grep { ((stat_fields($_))[1] // 0) == $postmaster } map { m{(\d+)} } glob '/proc/[0-9]*';
}

# When a process ends, its time moves to its parent; a sum taken meanwhile is taken again.
sub cpu_microseconds
{
	my @pids = family();
	my ($user, $system) = (stat_fields($postmaster))[ 13, 14 ];
	defined $user or die "process $postmaster has ended\n";
	my $total = ($user + $system) * 1e6 / sysconf(_SC_CLK_TCK);
	$total += ((split q{ }, proc_file("$_/schedstat"))[0] // 0) / 1000 for @pids;
	return "@pids" eq join(q{ }, family()) ? int $total : cpu_microseconds();
}

if ($what eq 'cpu')
{
	print cpu_microseconds(), "\n";
	exit;
}
for my $pid (family())
{
	my ($kilobytes) = proc_file("$pid/status") =~ /^RssAnon:\s*(\d+)/m or next;
	print join("\t", $pid, $kilobytes, proc_file("$pid/cmdline") =~ s/[\0\s]+/ /gr), "\n";
}
