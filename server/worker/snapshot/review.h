/* The last check of a staged compile's result: that the padding, the added lines and the
 * placeholders have left no mark that a plain compile's result would lack. */
#ifndef SERVER_WORKER_SNAPSHOT_REVIEW_H
#define SERVER_WORKER_SNAPSHOT_REVIEW_H

#include "protocol/result.h"
#include "server/worker/snapshot/ops.h"

/* Removes the padding from the log of `result`, and declines the job if any other mark may
 * remain. `request` is the real request, `stand_in` is the request that the compiler began with,
 * and `last_piece_size` is the number of bytes of the real source that follow the last stop. */
void review_result(const struct snapshot_ops *ops, const struct request *request,
                   const struct request *stand_in, size_t last_piece_size, struct result *result);

#endif
