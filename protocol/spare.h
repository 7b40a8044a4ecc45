/* A warm parent or a snapshot keeps a spare: a child that is forked ahead of the next job, and that
 * takes the job's page faults in advance. A spare holds tens of megabytes. So a control socket
 * (protocol/worker.h) carries two more things.
 *
 * The worker sends a "spare" frame, with the field `size`, whenever it has forked a spare.
 *
 * The daemon may send the byte below, with no descriptor. The byte ends the spare, and no other
 * spare is forked until after the next job has arrived. */
#ifndef PROTOCOL_SPARE_H
#define PROTOCOL_SPARE_H

enum { DISMISS_SPARE = 'D' };

#endif
