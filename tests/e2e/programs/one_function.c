/* A library that has one function, called NAME, which does nothing. */
#ifndef NAME
#define NAME nothing
#endif

int NAME(void);

int NAME(void)
{
    return 0;
}
