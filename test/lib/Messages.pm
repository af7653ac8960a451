package Messages;

# Parts of requests, packed by hand as src/catalog/spec.c reads them.

use strict;
use warnings;

use Exporter qw(import);

our @EXPORT_OK = qw(packed_spec packed_text);

sub packed_text
{
	my ($value) = @_;

	return defined $value ? chr(1 + length $value) . $value : "\0";
}

# No author; a sketch of stream 1, generation 1; its texts and settings; 3 by 64; and nothing else.
sub packed_spec
{
	my ($relation, $key, $filter) = @_;

	return pack('CC q<q<', 0, 0, 1, 1)
	  . join(q{}, map { packed_text($_) } $relation, $key, $filter, undef, undef, qw(public UTC ISO postgres))
	  . pack('C*', 3, 64, (0) x 8);
}

1;
