/* What a shell needs to know of a command, read from its table of options and from its help. */
#ifndef CLIENT_CLI_COMPLETION_FACTS_H
#define CLIENT_CLI_COMPLETION_FACTS_H

#include "client/cli/cli.h"
#include "common/buffer.h"

/* What is to be offered for an operand, or for an option's value. */
enum offer {
    OFFER_NOTHING,
    OFFER_FILES,
    OFFER_DIRECTORIES,
    OFFER_PROGRAMS,
    OFFER_KINDS,
    OFFER_SHELLS,
    OFFER_COUNT
};

struct flag {
    char spelling[32]; /* with its dashes */
    bool takes_value;
    enum offer offer;
    char meaning[128]; /* the first clause of its help; it may be empty */
};

/* The command's flags, --help among them, counting from 0. Returns false past the last. */
bool command_flag(const struct command *command, size_t index, struct flag *flag);
enum offer command_operands(const struct command *command);

#endif
