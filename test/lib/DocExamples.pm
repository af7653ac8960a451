package DocExamples;

# Runs the SQL that a Markdown page shows, so that the manual cannot drift from the product.
#
# A page's ```sql blocks run in order, in one psql session each. An ```output block that follows
# one must equal what it prints, errors included; without one, the block must merely succeed.

use strict;
use warnings;

use Exporter qw(import);
use PostgreSQL::Test::Utils qw(slurp_file);
use Test::More;

our @EXPORT_OK = qw(examples_of run_examples);

# Returns a list of {line, sql, output}.
sub examples_of
{
	my ($page) = @_;
	my $text = slurp_file($page);
	my @examples;

	while ($text =~ /^```sql\n(.*?)^```\n(?:\s*^```output\n(.*?)^```\n)?/msg)
	{
		my ($start, $sql, $output) = ($-[0], $1, $2);
		my $line = 1 + (substr($text, 0, $start) =~ tr/\n//);

		push @examples, { line => $line, sql => $sql, output => $output };
	}
	return @examples;
}

sub _trimmed
{
	my ($text) = @_;

	$text =~ s/^psql:<stdin>:\d+: //mg;
	$text =~ s/[ ]+$//mg;
	$text =~ s/\A\n+|\n+\z//g;
	return $text;
}

# Options:
#   database  where the blocks run; postgres by default
#   rewrite   a function from a block's SQL to the SQL to run, say with real connection strings
sub run_examples
{
	my ($node, $page, %options) = @_;
	my $rewrite = $options{rewrite} // sub { return shift };
	my @examples = examples_of($page);

	ok(scalar @examples, "$page has examples");
	for my $example (@examples)
	{
		my $name = "$page, line $example->{line}";
		my ($status, $stdout, $stderr) = $node->psql(
			$options{database} // 'postgres',
			$rewrite->($example->{sql}),
			extra_params => [qw(--pset=format=aligned --pset=tuples_only=off --pset=footer=off)]);

		if (defined $example->{output})
		{
			is(_trimmed("$stdout\n$stderr"), _trimmed($example->{output}), $name);
		}
		else
		{
			is($status, 0, $name) or diag($stderr);
		}
	}
	return;
}

1;
