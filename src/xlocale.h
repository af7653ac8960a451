/*
 * Version 18's headers include this if the server was built against a glibc that had it, as
 * conda-forge's is. From glibc 2.26 it is gone, and <locale.h> has its contents.
 */
#pragma GCC system_header

#if __has_include_next(<xlocale.h>)
#include_next <xlocale.h>
#endif
