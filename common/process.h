/* What a helper process does first, so that it carries nothing over from the rank that began it. */
#ifndef COMMON_PROCESS_H
#define COMMON_PROCESS_H

/* Closes every descriptor from `first` up. */
void process_close_from(int first);
/* Unblocks every signal and gives each its default action. */
void process_reset_signals(void);

#endif
