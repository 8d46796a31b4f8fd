"""Writes the graph. Callers hold the collection's lock."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from django.db.models import Exists, F, OuterRef

from agents.base.rows import insert
from agents.base.validation import storable
from memory.models import Collection, Entity, EntityType, Link, LinkType, Memory, Mention, Relation, Status
from memory.store.graph.fragments import GraphFragment, Named
from memory.store.graph.namesakes import Role, may_be_one, role_in, roles_of
from memory.text.terms import fold

LONGEST_NAME = 100
MOST_TAGS = 50
MOST_SHARED_TAGS = 5


def name_key(name: str) -> str:
    return " ".join(fold(name).replace(".", " ").split())[:LONGEST_NAME]


def attach(collection: Collection, memory: Memory, facts: GraphFragment) -> None:
    entities = _resolve(collection, facts)
    owner = {"tenant_id": collection.tenant_id, "memory": memory}
    names = {
        (entities[named], storable(name)[:LONGEST_NAME])
        for named in entities
        for name in (named.name, named.alias, _as_a_namesake(named, entities[named]))
        if name
    }
    insert([Mention(**owner, entity=entity, name=name, key=name_key(name)) for entity, name in names])
    relations = [
        Relation(**owner, subject=entities[subject], predicate=predicate[:LONGEST_NAME], object=entities[target])
        for subject, predicate, target in dict.fromkeys(facts.triples)
        if subject in entities and target in entities
    ]
    insert(relations)


def _as_a_namesake(named: Named, entity: Entity) -> str:
    """Such as "Robin (cousin)". It lasts as long as a memory that says which Robin."""
    return entity.name if entity.name.startswith(f"{named.name} (") else ""


def reattach(collection: Collection, memory: Memory, facts: GraphFragment) -> None:
    """For a memory whose text has changed."""
    before = entities_of([memory])
    Mention.objects.filter(memory=memory).delete()
    Relation.objects.filter(memory=memory).delete()
    attach(collection, memory, facts)
    prune(before)


def _resolve(collection: Collection, facts: GraphFragment) -> dict[Named, Entity]:
    """A name that could be either of two people is left out, and its relations with it."""
    ends = [end for triple in facts.triples for end in (triple.subject, triple.object)]
    wanted = [named for named in dict.fromkeys([*ends, *facts.entities]) if name_key(named.name)]
    if not wanted:
        return {}
    keys = {name_key(named.name) for named in wanted}
    known: dict[str, list[Entity]] = defaultdict(list)
    for entity in Entity.objects.filter(collection=collection, key__in=keys).defer("embedding"):
        known[entity.key].append(entity)
    aliases = Mention.objects.filter(entity__collection=collection, key__in=keys, memory__status=Status.ACTIVE)
    others = aliases.exclude(entity__key=F("key")).distinct("key", "entity")
    for alias in others.select_related("entity").defer("entity__embedding"):
        known[alias.key].append(alias.entity)
    found: dict[Named, Entity] = {}
    for named in wanted:
        roles = {
            (found[whose].key if whose in found else name_key(whose.name), role)
            for whose, predicate, person in facts.triples
            if person == named and (role := role_in(predicate))
        }
        if chosen := _choose(collection, named, roles, known[name_key(named.name)]):
            found[named] = chosen
    return found


def _choose(collection: Collection, named: Named, roles: set[Role], namesakes: list[Entity]) -> Entity | None:
    is_a_name = named.name[0].isupper() and "'s " not in named.name
    fitting = [one for one in namesakes if not (roles and is_a_name) or may_be_one(roles, roles_of(one))]
    if len(fitting) > 1:  # "my brother" before he had a name, and Tom
        fitting = [one for one in fitting if is_a_name or one.key != name_key(named.name)]
    if len(fitting) > 1:
        return None
    if not fitting:
        name = (f"{named.name} ({min(roles)[1]})" if namesakes else named.name)[:LONGEST_NAME]
        values = {"tenant_id": collection.tenant_id, "name": name, "type": named.type}
        fitting = [Entity.objects.get_or_create(values, collection=collection, key=name_key(name))[0]]
        namesakes.extend(fitting)
    if fitting[0].type == EntityType.CONCEPT != named.type:
        fitting[0].type = named.type
        fitting[0].save(update_fields=["type"])
    return fitting[0]


def entities_of(memories: Iterable[Memory]) -> list[int]:
    return list(Mention.objects.filter(memory__in=memories).values_list("entity", flat=True))


def prune(entity_ids: Sequence[int]) -> Counter[str]:
    """Drop the entities that no memory mentions any more, and rename those whose name went with a memory."""
    if not entity_ids:
        return Counter()
    mentions = Mention.objects.filter(entity=OuterRef("pk"))
    entities = Entity.objects.filter(pk__in=entity_ids).defer("embedding")
    removed = Counter(entities.filter(~Exists(mentions)).delete()[1])
    for entity in entities.filter(~Exists(mentions.filter(key=OuterRef("key")))):
        alias = entity.mentions.earliest("pk")
        if namesake := Entity.objects.filter(collection=entity.collection_id, key=alias.key).first():
            merge(entity, into=namesake)
        else:
            entities.filter(pk=entity.pk).update(name=alias.name, key=alias.key, embedding=None)
    return removed


def merge(entity: Entity, *, into: Entity) -> None:
    Mention.objects.filter(entity=entity).update(entity=into)
    Relation.objects.filter(subject=entity).update(subject=into)
    Relation.objects.filter(object=entity).update(object=into)
    if into.type == EntityType.CONCEPT:
        Entity.objects.filter(pk=into.pk).update(type=entity.type)
    Entity.objects.filter(pk=entity.pk).delete()


def link(origin: Memory, targets: Iterable[tuple[str, Memory]]) -> None:
    links = [
        Link(tenant_id=origin.tenant_id, origin=origin, relation=LinkType(relation), target=target)
        for relation, target in targets
        if target.pk != origin.pk
    ]
    Link.objects.bulk_create(links, ignore_conflicts=True)


def share_tags(giver: Memory, taker: Memory) -> None:
    """Shared tags are marked, so that forgetting the memory they came from can take them back."""
    room = min(MOST_SHARED_TAGS - len(taker.shared_tags), MOST_TAGS - len(taker.tags))
    if new := [tag for tag in giver.tags if tag not in giver.shared_tags and tag not in taker.tags][: max(room, 0)]:
        taker.tags, taker.shared_tags = taker.tags + new, taker.shared_tags + new
        taker.save(update_fields=["tags", "shared_tags"])


def take_back_tags(collection: Collection, tags: set[str]) -> None:
    for memory in Memory.objects.filter(collection=collection, shared_tags__overlap=list(tags)) if tags else ():
        gone = tags & set(memory.shared_tags)
        memory.tags = [tag for tag in memory.tags if tag not in gone]
        memory.shared_tags = [tag for tag in memory.shared_tags if tag not in gone]
        memory.save(update_fields=["tags", "shared_tags"])
