import pytest

from memory.text.employment import leaves_the_employer


@pytest.mark.parametrize(
    ("job", "news"),
    [
        ("I work at Facebook", "I quit Facebook for Lent"),
        ("I work at Starbucks", "I quit Starbucks to save money on coffee"),
        ("I work at Amazon", "I quit Amazon-owned Twitch"),
        ("I work at Tesco", "I was fired from Tesco last time I worked there"),
        ("I work at night", "Quit night shifts"),
    ],
)
def test_what_only_sounds_like_leaving_is_left_to_the_judge(job, news):
    assert not leaves_the_employer(job, news)
