/*
 * Where a new C function starts, before it moves to ferrule.h. What is declared here may change or
 * go in any release. Nothing is experimental at present.
 */
#ifndef FERRULE_EXPERIMENTAL_H_
#define FERRULE_EXPERIMENTAL_H_

#include <ferrule/ferrule.h>

#endif /* FERRULE_EXPERIMENTAL_H_ */
