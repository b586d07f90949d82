project('app', 'c', 'cuda')
executable('app', 'main.c', 'kernels.cu', dependencies: dependency('cuda-launch'))
