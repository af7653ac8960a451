#include "support/locks.h"

#include "catalog/pg_database.h"
#include "miscadmin.h"

static LOCKTAG
lock_tag(LockKind kind, uint64 id)
{
	LOCKTAG tag;

	SET_LOCKTAG_ADVISORY(tag, MyDatabaseId, (uint32) (id >> 32), (uint32) id, kind);
	return tag;
}

void
lock_take(LockKind kind, uint64 id)
{
	LOCKTAG tag = lock_tag(kind, id);

	LockAcquire(&tag, ExclusiveLock, false, false);
}

bool
lock_try(LockKind kind, uint64 id)
{
	LOCKTAG tag = lock_tag(kind, id);

	return LockAcquire(&tag, ExclusiveLock, false, true) != LOCKACQUIRE_NOT_AVAIL;
}

bool
lock_keep(LockKind kind, uint64 id, bool wait)
{
	LOCKTAG tag = lock_tag(kind, id);

	return LockAcquire(&tag, ExclusiveLock, true, !wait) != LOCKACQUIRE_NOT_AVAIL;
}

void
lock_release(LockKind kind, uint64 id)
{
	LOCKTAG tag = lock_tag(kind, id);

	LockRelease(&tag, ExclusiveLock, true);
}

bool
lock_is_awaited(LockKind kind, uint64 id)
{
	LOCKTAG tag = lock_tag(kind, id);

	return LockHasWaiters(&tag, ExclusiveLock, true);
}

static bool
would_wait(const LOCKTAG *tag, LOCKMODE mode)
{
	if (LockAcquire(tag, mode, false, true) == LOCKACQUIRE_NOT_AVAIL)
		return true;
	LockRelease(tag, mode, false);
	return false;
}

bool
lock_is_held_by_another(LockKind kind, uint64 id)
{
	LOCKTAG tag = lock_tag(kind, id);

	return would_wait(&tag, ShareLock);
}

DatabaseDemand
database_demand(void)
{
	LOCKTAG tag;

	SET_LOCKTAG_OBJECT(tag, InvalidOid, DatabaseRelationId, MyDatabaseId, 0);
	if (!would_wait(&tag, RowExclusiveLock))
		return DATABASE_UNWANTED;
	return would_wait(&tag, AccessShareLock) ? DATABASE_WANTED_WHOLE : DATABASE_WANTED_AS_TEMPLATE;
}

/* LockHasWaitersRelation() cannot be asked about a weak lock, which may be on the fast path. */
bool
relation_has_exclusive_waiter(Oid relid)
{
	LOCKTAG tag;
	LockData *locks;
	bool found = false;

	SET_LOCKTAG_RELATION(tag, MyDatabaseId, relid);
	if (LockWaiterCount(&tag) == 0)
		return false;

	locks = GetLockStatusData();
	for (int i = 0; i < locks->nelements && !found; i++)
		found = locks->locks[i].waitLockMode == AccessExclusiveLock &&
				memcmp(&locks->locks[i].locktag, &tag, sizeof tag) == 0;
	pfree(locks->locks);
	pfree(locks);
	return found;
}
