#include "server/cache/condemned_removal.h"

#include "server/base/task.h"
#include "server/cache/index_memory.h"

struct removal {
    struct task task;
    struct entry_id id;
};

/* Reading a condemned result removes it, and leaves a sound result under the same id alone. */
static void write_removal(struct task *task)
{
    struct buffer result = {0};
    store_result(&((struct removal *)task)->id, &result, &(struct provenance){0});
    buffer_free(&result);
}

static void remove_if_condemned(const struct entry_id *id)
{
    index_forget_entry(id);
    struct removal *removal = NEW(struct removal);
    removal->id = *id;
    task_on_database(&removal->task, write_removal, task_free);
}

void cache_remove_condemned(const struct entry_id *id)
{
    struct buffer list = {0};
    index_manifests(&id->key, &list);
    if (!digest_is_listed(&id->manifest, xspan(&list)))
        buffer_append(&list, &id->manifest, sizeof id->manifest);
    const struct digest *manifests = (const void *)list.data;
    for (size_t i = 0; i < xspan(&list).size / sizeof *manifests; i++)
        remove_if_condemned(&(struct entry_id){id->key, manifests[i]});
    buffer_free(&list);
    index_reread(&id->key); /* for the key's sound entries */
}
