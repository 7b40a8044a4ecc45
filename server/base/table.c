#include "server/base/table.h"

#include <assert.h>
#include <search.h>

#include "server/base/alloc.h"

static int compare(const void *left, const void *right)
{
    struct span a = ((const struct table_entry *)left)->key;
    struct span b = ((const struct table_entry *)right)->key;
    if (a.size < b.size)
        return -1;
    if (a.size > b.size)
        return 1;
    if (!a.size)
        return 0;
    return memcmp(a.data, b.data, a.size);
}

void table_add(struct table *table, void *item, struct span key)
{
    struct table_entry *entry = item;
    *entry = (struct table_entry){.key = key, .previous = table->last};
    void **node = tsearch(entry, &table->tree, compare);
    if (!node)
        out_of_memory();
    assert(*node == entry);
    if (table->last)
        table->last->next = entry;
    else
        table->first = entry;
    table->last = entry;
    table->count++;
}

void table_remove(struct table *table, void *item)
{
    struct table_entry *entry = item;
    assert(table_find(table, entry->key) == entry);
    tdelete(entry, &table->tree, compare);
    if (entry->previous)
        entry->previous->next = entry->next;
    else
        table->first = entry->next;
    if (entry->next)
        entry->next->previous = entry->previous;
    else
        table->last = entry->previous;
    table->count--;
}

void *table_find(const struct table *table, struct span key)
{
    void **node = tfind(&(struct table_entry){.key = key}, &table->tree, compare);
    if (!node)
        return NULL;
    return *node;
}

size_t table_count(const struct table *table)
{
    return table->count;
}

void *table_first(const struct table *table)
{
    return table->first;
}

void *table_next(const void *item)
{
    const struct table_entry *entry = item;
    if (!entry)
        return NULL;
    return entry->next;
}
