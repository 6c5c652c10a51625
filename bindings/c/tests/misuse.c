// Prints what the library says to calls that are wrong.
#include <kerf.h>
#include <stdio.h>

static void show(char *message) {
    puts(message ? message : "no error");
    kerf_message_free(message);
}

int main(void) {
    KerfJit *jit;
    KerfCompiler *compiler;
    KerfObject object = {NULL, 0};
    show(kerf_jit_new(KERF_QUICK, &jit));
    show(kerf_jit_new(0, NULL));
    show(kerf_jit_new(0, &jit));
    show(kerf_jit_add(jit, NULL, 5, 0, NULL));
    show(kerf_jit_add(jit, "nonsense", 8, 0, NULL));
    show(kerf_jit_define(jit, "\xff", jit));
    show(kerf_compiler_new("x86_64", "abacus", NULL, 0, &compiler));
    show(kerf_compile(compiler, NULL, 0, &object));
    kerf_object_free(object);
    kerf_jit_free(NULL);
    return kerf_jit_address(NULL, "f") || kerf_jit_address(jit, NULL) || kerf_jit_address(jit, "absent");
}
