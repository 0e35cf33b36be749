from django.urls import path

from leaderboard.pages import views

urlpatterns = [path("", views.boards, name="boards"), path("<str:season_id>/", views.board, name="board")]
