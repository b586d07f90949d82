/* Counts NVRTC's compilations, in a program that is linked with --wrap for the functions of compiles.c. */
#ifndef COMPILES_H
#define COMPILES_H

int compiles(void);
const char *last_architecture(void);
const char *last_source(void);

/* If not 0, NVRTC knows no architecture above this. */
extern int newest_architecture;

#endif
