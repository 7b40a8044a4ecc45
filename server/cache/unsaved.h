/* Telling the user that results are not reaching the disk: once, and not once for each rank. */
#ifndef SERVER_CACHE_UNSAVED_H
#define SERVER_CACHE_UNSAVED_H

/* `cause` is what store_put() has returned. */
void unsaved_note(const char *cause);
/* Returns a warning that no one has been given, for the caller to free; or NULL. */
char *unsaved_take_warning(void);

#endif
