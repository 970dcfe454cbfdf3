/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A track for each service, on which each request is a slice with its critical path below it. */
#ifndef LKET_OUTPUT_VIEWERS_REQUEST_TRACKS_H
#define LKET_OUTPUT_VIEWERS_REQUEST_TRACKS_H

#include "output/viewers/tracks.h"

void request_tracks_add(struct tracks *tracks, const struct service_request *request);

#endif
