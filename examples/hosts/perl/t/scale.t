use strict;
use warnings;
use Test::More tests => 6;

use Scale;

is_deeply [Scale::scale(3, 256, 1 .. 1000)], [map { 3 * $_ } 1 .. 1000], 'scales';
is_deeply [Scale::scale(3, 256)], [], 'no values, no launch';

ok !eval { Scale::scale(3, 2048, 1, 2); 1 }, 'a block that is too large dies';
like $@, qr/^Scale\.xs:\d+: error: CUDA: launch of scale failed/, '... at its line in the XS file';
like $@, qr/block\.x is 2048/, '... with the cause';

is_deeply [Scale::scale(0.5, 32, 1, 2)], [0.5, 1], 'the next launch works';
