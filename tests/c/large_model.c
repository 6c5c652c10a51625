// The same as in the medium model, where not even code is near.
// machine: x86_64
// flags: -mcmodel=large
#include "medium_model.c"
