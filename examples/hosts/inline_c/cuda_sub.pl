#!/usr/bin/env perl
# Turns a string of CUDA source into a Perl sub, with Inline::C and no nvcc.
use strict;
use warnings;
use FindBin;

my ($cuda, $header);

BEGIN {
    $cuda   = $ENV{CUDA_HOME}           // '/usr/local/cuda';
    $header = $ENV{CUDA_LAUNCH_INCLUDE} // "$FindBin::Bin/../../../include";
}

use Inline C => <<'END', inc => qq{"-I$header" "-I$cuda/include"}, libs => qq{"-L$cuda/lib64" -lcudart -lnvrtc};
#define CUDA_LAUNCH_ON_ERROR(status, message) croak("%s\n", message)
#include <cuda_launch_module.h>

static void free_on_device(pTHX_ void *memory) { (void)cudaFree(memory); }

static int unload(pTHX_ SV *owner, MAGIC *magic) {
    (void)cuda_launch_module_destroy((cuda_launch_module *)magic->mg_ptr);
    return 0;
}
static const MGVTBL owns_module = {.svt_free = unload};

/* Returns a reference whose target owns the module. */
SV *compile(char *source) {
    cuda_launch_module *module;
    CUDA_REQUIRE(cuda_launch_module_compile(&module, source, NULL));
    SV *owner = newSV(0);
    sv_magicext(owner, NULL, PERL_MAGIC_ext, &owns_module, (char *)module, 0);
    return newRV_noinc(owner);
}

/* Each argument is a value's packed bytes, or a reference to an array's, which go to the device and back. */
void call(SV *owner, char *name, double grid, double block, AV *arguments) {
    const cuda_launch_module *module = (void *)mg_findext(SvRV(owner), PERL_MAGIC_ext, &owns_module)->mg_ptr;
    const size_t count = av_top_index(arguments) + 1;
    void *addresses[count + 1], *arrays[count + 1];
    size_t sizes[count + 1];
    ENTER; /* croak jumps out, so Perl's scope frees the memory */
    for (size_t i = 0; i < count; i++) {
        SV *argument = *av_fetch(arguments, i, 0);
        addresses[i] = SvPVbyte(SvROK(argument) ? SvRV(argument) : argument, sizes[i]);
        if (SvROK(argument)) {
            CUDA_REQUIRE(cudaMalloc(&arrays[i], sizes[i]));
            SAVEDESTRUCTOR_X(free_on_device, arrays[i]);
            CUDA_REQUIRE(cudaMemcpy(arrays[i], addresses[i], sizes[i], cudaMemcpyHostToDevice));
            addresses[i] = &arrays[i];
            sizes[i] = sizeof arrays[i];
        }
    }
    CUDA_REQUIRE(cuda_launch_module_call(module, name, CUDA_LAUNCH_CONFIG(grid, block), count, addresses, sizes));
    CUDA_REQUIRE(cudaDeviceSynchronize());
    for (size_t i = 0; i < count; i++) {
        SV *argument = *av_fetch(arguments, i, 0);
        if (SvROK(argument)) {
            STRLEN size;
            char *bytes = SvPVbyte_force(SvRV(argument), size);
            CUDA_REQUIRE(cudaMemcpy(bytes, arrays[i], size, cudaMemcpyDeviceToHost));
        }
    }
    LEAVE;
}
END

my %type_of = (c => 'char', s => 'short', i => 'int', l => 'int', q => 'long long', f => 'float', d => 'double');

# Source that compiles only if each of the kernel's parameters is of the size and the kind that its format says.
sub check_of {
    my ($name, @formats) = @_;
    my $types = join ', ', map { s/\w/$type_of{lc $&}/r } @formats;
    return <<"END";

template <class T> constexpr int perl_kind = 2 * sizeof(T) + (T(0.5) == 0.5);
template <class T> constexpr int perl_kind<T *> = -perl_kind<T>;
template <class... P, class... Q> constexpr bool perl_agrees(void (*)(P...), void (*)(Q...)) {
    if constexpr (sizeof...(P) == sizeof...(Q))
        return ((perl_kind<P> == perl_kind<Q>) && ...);
    else
        return false;
}
static_assert(perl_agrees($name, (void (*)($types))0), "$name does not take ($types)");
END
}

# Each parameter is described by its letter for pack, with a star for an array, which is updated in place.
# The sub takes a grid, a block and the arguments.
sub cuda_sub {
    my ($source, $name, $parameters) = @_;
    my @formats = split ' ', $parameters;
    /^[cCsSiIlLqQfd]\*?\z/ or die "$name: '$_' describes no parameter\n" for @formats;
    my $module = compile($source . check_of($name, @formats));
    return sub {
        my ($grid, $block, @values) = @_;
        @values == @formats or die "$name takes ${\ scalar @formats} arguments, not ${\ scalar @values}\n";
        my @packed = map {
            $formats[$_] =~ /\*/ ? \(my $bytes = pack $formats[$_], @{ $values[$_] }) : pack $formats[$_], $values[$_]
        } 0 .. $#formats;
        call($module, $name, $grid, $block, \@packed);
        @{ $values[$_] } = unpack $formats[$_], ${ $packed[$_] } for grep { ref $packed[$_] } 0 .. $#formats;
        return;
    };
}

use Test::More tests => 9;

my $source = <<'END';
__global__ void saxpy(int n, float a, const float *x, float *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] += a * x[i];
}
END
my $saxpy = cuda_sub($source, saxpy => 'i f f* f*');
my @y     = (1) x 1000;
$saxpy->(4, 256, 1000, 2, [1 .. 1000], \@y);
is_deeply \@y, [map { 2 * $_ + 1 } 1 .. 1000], 'saxpy';

sub death_of { return eval { $_[0]->(); 1 } ? 'it lived' : $@ }

like death_of(sub { cuda_sub('__global__ void f() { typo; }', f => '') }), qr/"typo" is undefined/, 'bad source';
like death_of(sub { cuda_sub($source, saxpy => $_) }), qr/saxpy does not take/, "the wrong description '$_'"
  for 'i d f* f*', 'i i f* f*', 'i f f* d*';
like death_of(sub { cuda_sub($source, saxpy => 'int') }), qr/'int' describes no parameter/, 'a bad description';
like death_of(sub { $saxpy->(1, 1, 1, 2) }), qr/takes 4 arguments, not 2/, 'too few arguments';
like death_of(sub { $saxpy->(1, 2048, 1, 2, [1], [1]) }), qr/block\.x is 2048/, 'a block that is too large';

$saxpy->(1, 32, 1, 10, [1], \@y);
is $y[0], 13, 'the next launch works';
