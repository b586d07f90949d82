# For an installed cuda-launch. Before 1.4, Meson does not rebuild a .cu file when one of its headers changes.
project('app', 'c', 'cuda', meson_version: '>=1.4')
executable('app', 'main.c', 'kernels.cu', dependencies: dependency('cuda-launch'))
