// Compiles a module to an object, and then runs and redefines a function in a session.
#include <kerf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char twice[] = "define i64 @scale(i64 %x) { %y = mul i64 %x, 2  ret i64 %y }";
static const char thrice[] = "define i64 @scale(i64 %x) { %y = mul i64 %x, 3  ret i64 %y }";
static const char user[] =
    "declare i64 @scale(i64)  declare void @show(i64)\n"
    "define void @run(i64 %x) { %y = call i64 @scale(i64 %x)  call void @show(i64 %y)  ret void }";

static void check(char *message) {
    if (message) {
        fprintf(stderr, "%s\n", message);
        exit(1);
    }
}

static void show(int64_t number) { printf("%ld\n", (long)number); }

int main(void) {
    KerfCompiler *compiler;
    KerfObject object;
    check(kerf_compiler_new("x86_64-linux-gnu", NULL, NULL, 0, &compiler));
    check(kerf_compile(compiler, twice, strlen(twice), &object));
    printf("%.3s\n", (char *)object.bytes + 1);
    kerf_object_free(object);
    kerf_compiler_free(compiler);

    KerfJit *jit;
    uint64_t old;
    check(kerf_jit_new(0, &jit));
    check(kerf_jit_define(jit, "show", (void *)show));
    check(kerf_jit_add(jit, twice, strlen(twice), KERF_QUICK | KERF_REDEFINABLE, &old));
    check(kerf_jit_add(jit, user, strlen(user), 0, NULL));
    void (*run)(int64_t) = (void (*)(int64_t))kerf_jit_address(jit, "run");
    run(21);
    check(kerf_jit_add(jit, thrice, strlen(thrice), KERF_REDEFINABLE, NULL));
    check(kerf_jit_remove(jit, &old, 1));
    run(21);

    char *message = kerf_jit_remove(jit, &old, 1);
    printf("%s\n", message);
    kerf_message_free(message);
    kerf_jit_free(jit);
}
