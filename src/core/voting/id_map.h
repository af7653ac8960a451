/* An exact map from hashed ids to places in an array. A zeroed map is empty. */
#ifndef GMS_ID_MAP_H
#define GMS_ID_MAP_H

#include <stdint.h>

#define GMS_NOWHERE UINT32_MAX

typedef struct __attribute__((packed, aligned(4))) GmsIdCell
{
	uint64_t id;
	uint32_t place_plus_one; /* 0 in a free cell */
} GmsIdCell;

/* Linear probing, at most half full. */
typedef struct GmsIdMap
{
	GmsIdCell *cells;
	uint32_t mask;
	uint32_t count;
} GmsIdMap;

/* Adds the id, or gives it a new place. */
extern void gms_id_map_put(GmsIdMap *map, uint64_t id, uint32_t place);
/* The id must be there. */
extern void gms_id_map_remove(GmsIdMap *map, uint64_t id);
extern void gms_id_map_clear(GmsIdMap *map);

/* Returns the array with room for one more than its `count` elements. Its size is a power of two.
 */
extern void *gms_room_for_one_more(void *array, uint32_t count, uint32_t element_size);

static inline uint32_t
gms_id_map_home(const GmsIdMap *map, uint64_t id)
{
	return (uint32_t) (id * UINT64_C(0x9e3779b97f4a7c15) >> 32) & map->mask;
}

/* The id's cell, or else the free one that it would take. */
static inline GmsIdCell *
gms_id_map_cell(const GmsIdMap *map, uint64_t id)
{
	uint32_t at = gms_id_map_home(map, id);

	while (map->cells[at].place_plus_one != 0 && map->cells[at].id != id)
		at = (at + 1) & map->mask;
	return &map->cells[at];
}

static inline uint32_t
gms_id_map_find(const GmsIdMap *map, uint64_t id)
{
	return map->cells ? gms_id_map_cell(map, id)->place_plus_one - 1 : GMS_NOWHERE;
}

#endif
