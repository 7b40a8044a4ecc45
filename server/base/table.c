#include "server/base/table.h"

void table_add(struct table *table, void *item, struct span key)
{
    struct table_entry *entry = item;
    HASH_ADD_KEYPTR(hh, table->head, key.data, (unsigned)key.size, entry);
}

void table_remove(struct table *table, void *item)
{
    struct table_entry *entry = item;
    HASH_DELETE(hh, table->head, entry);
}

void *table_find(const struct table *table, struct span key)
{
    struct table_entry *entry;
    HASH_FIND(hh, table->head, key.data, (unsigned)key.size, entry);
    return entry;
}

size_t table_count(const struct table *table)
{
    return HASH_COUNT(table->head);
}

void *table_first(const struct table *table)
{
    return table->head;
}

void *table_next(const void *item)
{
    const struct table_entry *entry = item;
    return entry ? entry->hh.next : NULL;
}
