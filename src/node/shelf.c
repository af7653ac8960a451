#include "node/shelf.h"

#include "commands/tablespace.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/fd.h"
#include "utils/resowner.h"

#define BLOCK_WORDS 1024

/* Reads are scattered and most baskets are short, which is why this is not a BufFile. */
#define FIRST_READ_WORDS 64

typedef struct Shelf
{
	GmsShelf methods;
	uint64 count;
	uint64 *held; /* the first words */
	uint64 held_capacity;
	uint64 held_limit;
	File file; /* the others; 0 until there are any */
	uint64 read_end;
	size_t unwritten; /* the last words, which are still in the block */
	uint64 block[BLOCK_WORDS];
} Shelf;

static off_t
file_offset(const Shelf *shelf, uint64 position)
{
	return (off_t) ((position - shelf->held_limit) * sizeof(uint64));
}

static void
write_block(Shelf *shelf)
{
	int size = (int) (shelf->unwritten * sizeof(uint64));

	if (!shelf->file)
	{
		/* The file outlives this request. */
		ResourceOwner owner = CurrentResourceOwner;

		PrepareTempTablespaces();
		CurrentResourceOwner = TopTransactionResourceOwner;
		shelf->file = OpenTemporaryFile(false);
		CurrentResourceOwner = owner;
	}
	if (FileWrite(shelf->file, (char *) shelf->block, size,
				  file_offset(shelf, shelf->count - shelf->unwritten),
				  WAIT_EVENT_BUFFILE_WRITE) != size)
		ereport(ERROR, errcode_for_file_access(),
				errmsg("could not write to file \"%s\": %m", FilePathName(shelf->file)));
	shelf->unwritten = 0;
}

static void
append_word(GmsShelf *methods, uint64 word)
{
	Shelf *shelf = (Shelf *) methods;

	if (shelf->count == GMS_MAX_BASKET_ROWS)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED), errmsg("too many rows"));
	if (shelf->count >= shelf->held_limit)
	{
		if (shelf->unwritten == BLOCK_WORDS)
			write_block(shelf);
		shelf->block[shelf->unwritten++] = word;
	}
	else
	{
		if (shelf->count == shelf->held_capacity)
		{
			shelf->held_capacity = Min(2 * shelf->held_capacity, shelf->held_limit);
			shelf->held = repalloc_huge(shelf->held, shelf->held_capacity * sizeof word);
		}
		shelf->held[shelf->count] = word;
	}
	shelf->count++;
}

static size_t
read_block(Shelf *shelf, uint64 position)
{
	size_t wanted = position == shelf->read_end ? BLOCK_WORDS : FIRST_READ_WORDS;
	size_t count = Min(wanted, shelf->count - position);
	int size = (int) (count * sizeof(uint64));

	if (shelf->unwritten > 0)
		write_block(shelf);
	if (FileRead(shelf->file, (char *) shelf->block, size, file_offset(shelf, position),
				 WAIT_EVENT_BUFFILE_READ) != size)
		ereport(ERROR, errcode_for_file_access(),
				errmsg("could not read file \"%s\": %m", FilePathName(shelf->file)));
	shelf->read_end = position + count;
	return count;
}

static size_t
read_words(GmsShelf *methods, uint64 position, const uint64 **words)
{
	Shelf *shelf = (Shelf *) methods;

	CHECK_FOR_INTERRUPTS();
	if (position < shelf->held_limit)
	{
		*words = shelf->held + position;
		return Min(shelf->count, shelf->held_limit) - position;
	}
	*words = shelf->block;
	return read_block(shelf, position);
}

GmsShelf *
shelf_create(Size memory_limit)
{
	Shelf *shelf = palloc0(sizeof *shelf);

	shelf->methods = (GmsShelf){append_word, read_words};
	shelf->held_limit = Max(memory_limit / sizeof(uint64), BLOCK_WORDS);
	shelf->held_capacity = BLOCK_WORDS;
	shelf->held = palloc(BLOCK_WORDS * sizeof(uint64));
	return &shelf->methods;
}

void
shelf_close(GmsShelf *shelf)
{
	File file = ((Shelf *) shelf)->file;

	if (file)
		FileClose(file);
}
