#include "server/snapshot/guesses.h"

#include "common/clock.h"

enum { GUESS_LIMIT = 4 };
#define FORGOTTEN_AFTER (5 * 60 * SECOND)

static unsigned guess_count; /* since the last success */
static int64_t last_guess;

static bool are_forgotten(void)
{
    return clock_now() - last_guess > FORGOTTEN_AFTER;
}

bool guesses_are_allowed(void)
{
    return guess_count < GUESS_LIMIT || are_forgotten();
}

void guesses_note_guess(void)
{
    if (are_forgotten())
        guess_count = 0;
    guess_count++;
    last_guess = clock_now();
}

void guesses_note_success(void)
{
    guess_count = 0;
}
