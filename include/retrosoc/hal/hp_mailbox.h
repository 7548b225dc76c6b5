/* SPDX-License-Identifier: MIT */
/*
 * Messages between the harts. Each direction buffers one message, so the harts
 * must alternate.
 */
#ifndef RETROSOC_HAL_HP_MAILBOX_H
#define RETROSOC_HAL_HP_MAILBOX_H

#include <stdbool.h>
#include <stdint.h>

#include "retrosoc/core/linkage.h"

RS_BEGIN_DECLS

/* HP has exited. `argument` is its exit code, 0 for success. */
#define RS_MAILBOX_EXIT 0x45584954u /* "EXIT" */

typedef struct rs_message {
    uint32_t command;
    uint32_t argument;
} rs_message_t;

void rs_mailbox_send(uint32_t command, uint32_t argument);
/* Returns false if no message is pending. */
bool rs_mailbox_receive(rs_message_t *message);
/* Sleep until a message arrives. This replaces the RS_IRQ_MAILBOX handler. */
rs_message_t rs_mailbox_wait(void);

/* Tell the other hart that this one is listening, without sending a message. */
void rs_mailbox_open(void);
bool rs_mailbox_peer_is_open(void);

RS_END_DECLS

#endif
