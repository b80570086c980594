/* Linking this file into a program or a shared library makes the runtime use the emulator instead of a GPU. */
#ifdef __cplusplus
extern "C"
#endif
void pl_emulator_select(void);

/* The priority puts this ahead of the program's own constructors, which may use the device. */
__attribute__((constructor(101))) static void select_emulator(void) { pl_emulator_select(); }
