from django.urls import path

from chat.pages import actions, conversation, history

# A session's id may have slashes in it, so it comes last.
urlpatterns = [
    path("", conversation.chat, name="chat"),
    path("chat/<path:session>/", conversation.chat, name="conversation"),
    path("chats/", history.chats, name="chats"),
    path("chats/rename/<path:session>/", actions.rename, name="rename-chat"),
    path("chats/learned/<path:session>/", conversation.learned, name="learned"),
    path("chats/end/<path:session>/", actions.end, name="end-chat"),
    path("chats/remember/<path:session>/", actions.remember, name="remember-message"),
    path("chats/forget/<path:session>/", actions.forget, name="forget-in-chat"),
]
