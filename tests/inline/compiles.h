/* Counts NVRTC's compilations, in a program that is linked with --wrap=nvrtcCompileProgram. */
#ifndef COMPILES_H
#define COMPILES_H

int compiles(void);
const char *last_architecture(void);

/* If not 0, NVRTC knows no architecture above this. */
extern int newest_architecture;

#endif
