# Scale::scale($factor, $threads_per_block, @values) returns the values times the factor, or dies.
package Scale;

use strict;
use warnings;
use XSLoader;

our $VERSION = '1.0';
XSLoader::load('Scale', $VERSION);

1;
