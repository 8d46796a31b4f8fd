"""Reviews, once, each archive that an earlier release's decay filled. A migration has marked them."""

from agents.scope import all_tenants, tenant_scope
from memory.editing.recovery import bring_back, study_archive
from memory.models import Collection, Memory
from memory.store.owners import locked_collection


def review_archives(tenant_id: int | None = None) -> None:
    """Runs after `migrate`, and before each decay in case that was interrupted."""
    marked = Collection.objects.filter(archive_needs_review=True)
    with tenant_scope(tenant_id) if tenant_id else all_tenants("migration"):
        waiting = list((marked.filter(tenant_id=tenant_id) if tenant_id else marked).values_list("tenant", "pk"))
    for owner, key in waiting:
        judge = study_archive(owner, Memory.objects.filter(collection=key))
        with locked_collection(owner, key) as collection:
            if collection and marked.filter(pk=key).update(archive_needs_review=False):
                bring_back(Memory.objects.filter(collection=key), judge)
