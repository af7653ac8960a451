/*
 * A sketch's stored and text forms. Equal sketches are always written as equal bytes.
 *
 * Stored, and sent in binary: the version, depth, width, zigzagged seed and the key family's length
 * as varints, then the family, then the counters (see counter_codec.h).
 *
 * Text: "v1 depth=7 width=4096 seed=0 keys=number counters=" and the counters in hexadecimal.
 */
#ifndef GMS_SKETCH_FORMAT_H
#define GMS_SKETCH_FORMAT_H

#include "core/sketch_state.h"

/* Covers the layout, the hash of every key, and the choice of a hash's cells. */
#define GMS_SKETCH_VERSION 1
#define GMS_MAX_FAMILY_LENGTH 32767

extern void gms_sketch_write_header(GmsBuffer *out, const GmsSketchHeader *header);

/* Functions that return a string return NULL, or a sentence that says what is wrong. */

/* The header borrows its family from the input. */
extern const char *gms_sketch_read_header(GmsReader *in, GmsSketchHeader *header);

/* Adds `sign` (1 or -1) times the counters that make up the rest of the input. */
extern const char *gms_sketch_read_counters(GmsReader *in, GmsSketch *sketch, int sign);

/* These check every field of untrusted input, and append its stored form. */
extern const char *gms_sketch_parse_binary(GmsBuffer *out, const void *bytes, size_t size);
extern const char *gms_sketch_parse_text(GmsBuffer *out, const char *text);

/* Appends the text form and its terminator, given the stored form's header and the rest of it. */
extern void gms_sketch_print(GmsBuffer *out, const GmsSketchHeader *header, GmsReader counters);

#endif
