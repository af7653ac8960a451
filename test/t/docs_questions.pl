# The examples of docs/questions.md print what the page says.
use strict;
use warnings;

use DocExamples qw(run_examples);
use PostgreSQL::Test::Cluster;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('docs');
$node->init;
$node->start;
$node->safe_psql('postgres', 'CREATE EXTENSION gmsketch');
run_examples($node, 'docs/questions.md');

done_testing();
