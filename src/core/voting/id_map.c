#include "core/voting/id_map.h"

#include "core/memory.h"

static void
grow(GmsIdMap *map)
{
	GmsIdMap old = *map;

	map->mask = 2 * old.mask + 1;
	map->cells = gms_alloc((map->mask + (size_t) 1) * sizeof(GmsIdCell));
	for (uint32_t i = 0; old.cells && i <= old.mask; i++)
		if (old.cells[i].place_plus_one != 0)
			*gms_id_map_cell(map, old.cells[i].id) = old.cells[i];
	gms_free(old.cells);
}

void
gms_id_map_put(GmsIdMap *map, uint64_t id, uint32_t place)
{
	GmsIdCell *cell;

	if (!map->cells || 2 * map->count > map->mask)
		grow(map);
	cell = gms_id_map_cell(map, id);
	map->count += cell->place_plus_one == 0;
	*cell = (GmsIdCell){id, place + 1};
}

/* Later cells move into the hole, unless that would put them before their home. */
void
gms_id_map_remove(GmsIdMap *map, uint64_t id)
{
	uint32_t hole = (uint32_t) (gms_id_map_cell(map, id) - map->cells);

	for (uint32_t at = (hole + 1) & map->mask; map->cells[at].place_plus_one != 0;
		 at = (at + 1) & map->mask)
		if (((at - gms_id_map_home(map, map->cells[at].id)) & map->mask) >=
			((at - hole) & map->mask))
		{
			map->cells[hole] = map->cells[at];
			hole = at;
		}
	map->cells[hole].place_plus_one = 0;
	map->count--;
}

void
gms_id_map_clear(GmsIdMap *map)
{
	gms_free(map->cells);
	*map = (GmsIdMap){0};
}

void *
gms_room_for_one_more(void *array, uint32_t count, uint32_t element_size)
{
	if ((count & (count - 1)) != 0)
		return array;
	return gms_realloc(array, (count ? 2 * (size_t) count : 1) * element_size);
}
