# perl Makefile.PL && make test
use strict;
use warnings;
use ExtUtils::MakeMaker;

my $cuda   = $ENV{CUDA_HOME}           // '/usr/local/cuda';
my $header = $ENV{CUDA_LAUNCH_INCLUDE} // '../../../include';

WriteMakefile(
    NAME         => 'Scale',
    VERSION_FROM => 'lib/Scale.pm',
    INC          => qq{"-I$header" "-I$cuda/include" -MD -MP},
    LIBS         => qq{"-L$cuda/lib64" -lcudart -lstdc++},
    OBJECT       => 'Scale$(OBJ_EXT) kernels$(OBJ_EXT)',
    clean        => {FILES => '*.d'},
);

# -MD lists the headers that each object depends on, and -include reads the lists.
sub MY::postamble {
    return <<"END";
kernels\$(OBJ_EXT): kernels.cu
\t"$cuda/bin/nvcc" -Xcompiler -fPIC \$(INC) -c kernels.cu -o \$@

-include \$(wildcard *.d)
END
}
