/* The marker of made-up names. A staged compile (server/worker/snapshot/staged.h) starts before
 * its real request is settled, so the compiler is given placeholders that are overwritten later.
 * Every placeholder starts with this text. A result that still contains the text is discarded. */
#ifndef SERVER_WORKER_COMPILERS_PLACEHOLDER_H
#define SERVER_WORKER_COMPILERS_PLACEHOLDER_H

#define PLACEHOLDER "warmjit0placeholder0"

#endif
