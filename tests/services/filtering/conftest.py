import pytest

from tests.services.filtering.stories import scorer_of, stories, trained


@pytest.fixture(scope="session")
def story_filter():
    return trained(stories(400, noise=0.03))


@pytest.fixture(scope="session")
def story_scorer(story_filter):
    return scorer_of(story_filter)
